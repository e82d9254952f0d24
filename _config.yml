title: densitylab
author: the densitylab authors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [.*, _build, benchmarks, build, lib, scripts, tests, README.md]

# The site shows the stored outputs. `make test` proves that they are current.
execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath, substitution]

bibtex_bibfiles: [book/references.bib]

html:
  extra_footer: <p>Code and text are under the MIT licence. The data sets keep their own.</p>

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx_exercise
    - sphinx_proof
    - sphinx-mathjax-offline
  local_extensions:
    ledger: book/_extensions
  config:
    autodoc_member_order: bysource
    autodoc_typehints: none
    bibtex_reference_style: author_year
    html_css_files: [book.css]
    html_static_path: [book/_static]
    html_theme_options:
      home_page_in_toc: true
      # The theme's default shows a second search box, and breaks the menu button on phones.
      navbar_persistent: []
      use_download_button: true
    myst_heading_anchors: 3
    napoleon_use_ivar: true
    napoleon_use_rtype: false
