# Checks every change, and publishes what reaches main.
# Once, in the repository's settings: under Pages, set the source to "GitHub Actions".
name: Book

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions: {}

concurrency:
  group: book-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }} # never stop halfway through publishing

jobs:
  build:
    name: Test and build
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: constraints.txt
      - uses: mamba-org/setup-micromamba@v3 # .ci/run installs its tools with it
        with:
          init-shell: none
      # tools/publish/repository.py reads the address for Colab and Binder from the runner's variables.
      - run: bash .ci/run
      - run: make student
      - uses: actions/upload-artifact@v7
        with:
          name: student-notebooks
          path: _build/student
          if-no-files-found: error
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  notebooks:
    name: Publish the student notebooks
    if: github.ref == 'refs/heads/main'
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # Colab and Binder open only notebooks that are in a repository
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: student-notebooks
          path: ${{ runner.temp }}/student
      - name: Replace the branch that Colab and Binder open
        run: |
          git switch --orphan student-notebooks
          cp -r "$RUNNER_TEMP"/student/* .
          git add .
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git commit --message "Generate the student notebooks from $GITHUB_SHA"
          git push --force origin student-notebooks

  pages:
    name: Deploy the site
    needs: notebooks # so only from main, and only when the site's links will work
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
