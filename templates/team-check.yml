# Copy this to .github/workflows/ in a repository that has team memory.
name: Team memory
on: pull_request
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # with history, a renamed file is not taken for one that is gone
          persist-credentials: false
      - env:
          GITMEM_SOURCE: "" # fill in where you install gitmem from, such as git+https://HOST/gitmem@TAG
        # It stops while that is empty, since the package named gitmem on PyPI is someone else's.
        run: pipx run --spec "${GITMEM_SOURCE:?Fill this in, in the workflow file}" gitmem team check
