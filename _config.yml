title: densitylab
author: the densitylab authors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [.*, _build, benchmarks, build, lib, notebooks/assignments, scripts, tests, README.md]

# The site shows the stored outputs. `make test` proves that they are current.
execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath, substitution]

latex:
  latex_documents:
    targetname: densitylab.tex
  latex_engine: xelatex
  use_jupyterbook_latex: false

bibtex_bibfiles: [book/references.bib]

sphinx:
  local_extensions:
    dependencies: book/_extensions
    handouts: book/_extensions
    ledger: book/_extensions
    on_paper: book/_extensions
    running: book/_extensions
    sliders: book/_extensions
  config:
    # Once the repository is public, give its address: https://github.com/OWNER/NAME.
    # That adds the Binder and Colab buttons.
    public_repository: ""

    autodoc_member_order: bysource
    autodoc_typehints: none
    bibtex_reference_style: author_year
    # The whole list, since the default one has sphinx-thebe, whose script fails on every page.
    extensions:
      - dependencies
      - handouts
      - jupyter_book
      - ledger
      - myst_nb
      - on_paper
      - running
      - sliders
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_exercise
      - sphinx_external_toc
      - sphinx-mathjax-offline
      - sphinx_proof
      - sphinx_togglebutton
      - sphinxcontrib.bibtex
    html_css_files: [book.css]
    html_static_path: [book/_static]
    html_theme_options:
      extra_footer: <p>Code and text are under the MIT licence. The data sets keep their own.</p>
      home_page_in_toc: true
      # The theme's default shows a second search box, and breaks the menu button on phones.
      navbar_persistent: []
      use_download_button: true
    latex_elements:
      extraclassoptions: openany
      fvset: \fvset{fontsize=\footnotesize}
      sphinxsetup: hmargin=0.8in
      tableofcontents: \renewcommand{\contentsname}{Contents}\sphinxtableofcontents
    myst_heading_anchors: 3
    napoleon_use_ivar: true
    napoleon_use_rtype: false
