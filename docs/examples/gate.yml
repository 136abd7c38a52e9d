# For .github/workflows/, beside nightly.yml. It compares a pull request with the last nightly sweep.
name: Regression gate
on: pull_request

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      DESIGN: evals/design.yaml
      STORE: evals/.bestworst
      LABEL: pr-${{ github.event.pull_request.number }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 22 }
      - run: npm ci
      # This pull request's own store if it has one, so that a push pays only for what it changed.
      - uses: actions/cache/restore@v4
        with:
          path: ${{ env.STORE }}
          key: bestworst-${{ env.LABEL }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: |
            bestworst-${{ env.LABEL }}-
            bestworst-nightly-
          fail-on-cache-miss: true
      - run: |
          baseline=$(npx --no bestworst history "$DESIGN" --json |
            jq -er '[.entries[] | select(.stopped == "finished") | .label | select(startswith("nightly-"))] | last')
          npx --no bestworst run "$DESIGN" --label "$LABEL" --max-cost 20
          npx --no bestworst compare "$DESIGN" --baseline-label "$baseline" --candidate-label "$LABEL" \
            --max-cost 5 --undecided pass --out gate.md --out gate.xml
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - if: always() && hashFiles('gate.md') != ''
        run: cat gate.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/cache/save@v4
        with:
          path: ${{ env.STORE }}
          key: bestworst-${{ env.LABEL }}-${{ github.run_id }}-${{ github.run_attempt }}
