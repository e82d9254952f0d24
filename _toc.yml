format: jb-book
root: book/introduction
parts:
  - caption: Scale mixtures of uniforms
    chapters:
      - file: notebooks/smu/grenander
  - caption: Reference
    chapters:
      - file: book/ledger
      - file: book/bibliography
