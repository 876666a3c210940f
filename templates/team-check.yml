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
      # Set the repository's variable GITMEM_SOURCE to where you install gitmem from, such as git+https://HOST/gitmem@TAG.
      - env:
          GITMEM_SOURCE: ${{ vars.GITMEM_SOURCE }}
        run: pipx run --spec "$GITMEM_SOURCE" gitmem team check
