format: jb-book
root: book/introduction
parts:
  - caption: Start
    chapters:
      - file: notebooks/tour
      - file: book/running
  - caption: Scale mixtures of uniforms
    chapters:
      - file: notebooks/smu/grenander
      - file: notebooks/smu/mixtures
      - file: notebooks/smu/computing
      - file: notebooks/smu/leukaemia
  - caption: Reference
    chapters:
      - file: book/ledger
      - file: book/reference
      - file: book/performance
      - file: book/contributing
      - file: book/bibliography
