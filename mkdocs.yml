site_name: marl-arena
site_description: Find out which multi-agent RL checkpoint is really best, and why.
site_dir: build/site
use_directory_urls: false  # so that the pages also open from a folder, with no server
strict: true
exclude_docs: |
  media/Makefile
  media/*.py

theme:
  name: material
  font: false  # or every reader's browser would call Google
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: blue grey}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue grey}

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - def_list
  - pymdownx.snippets: {check_paths: true}
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents]
          options:
            heading_level: 3
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - index.md
  - tutorial.md
  - glossary.md
  - Compare policies:
      - tournaments.md
      - ranking.md
      - reports.md
      - probing.md
      - cluster.md
  - Watch and play:
      - watch-and-play.md
      - playing.md
      - pictures.md
      - user-studies.md
  - Bring your own:
      - your-checkpoints.md
      - frameworks.md
      - outside-games.md
      - extending.md
      - extending-training.md
  - Games:
      - scenarios.md
      - overcooked.md
      - roshambo.md
      - combat.md
  - Train:
      - training.md
      - methods.md
      - populations.md
      - cloning.md
      - studies.md
  - Measurements:
      - zoo.md
      - benchmarks.md
      - benchmark-method.md
      - fidelity.md
      - results-thesis.md
      - results-atom.md
  - Reference:
      - commands.md
      - api.md
      - policy-files.md
      - architecture.md
