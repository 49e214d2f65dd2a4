title: Driftbook
author: The Driftbook authors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [downloads]
bibtex_bibfiles: [references.bib]

# Chapters are run by driftbook.publishing.book before Jupyter Book sees them.
execute:
  execute_notebooks: "off"

# Give the project's GitHub address here, and every chapter gains a launch link.
repository:
  url: ""
  branch: main

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx_exercise
    - driftbook.publishing.search
    - driftbook.publishing.sphinx_fixes
  config:
    autodoc_typehints: none
    toc_object_entries: false
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    default_role: literal
    html_context: {default_mode: auto}
    html_copy_source: false
    html_extra_path: [extra]
    mathjax_path: mathjax.js
    mathjax3_config:
      options: {enableMenu: false}
    myst_heading_anchors: 3
    nb_code_prompt_hide: Hide the code
    nb_code_prompt_show: Show the code
    nb_merge_streams: true
    smartquotes: false
    html_theme_options:
      home_page_in_toc: true
      navbar_persistent: []
      use_download_button: false
      use_fullscreen_button: false
