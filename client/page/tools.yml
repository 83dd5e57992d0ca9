# For the page's scripts. ./dev creates it in build/env-web, apart from the libraries that we link.
channels:
  - conda-forge
dependencies:
  - nodejs # for npm
  - biome=2.4 # the linter
