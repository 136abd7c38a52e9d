# Invoice text to JSON, by eight variants of a rule-based extractor. No model, key or network.
version: 1
name: invoices

factors:
  layout: [lines, columns] # where a label's value is looked for
  labels: [exact, fuzzy] # whether a misspelt label still counts
  amounts: [read, reconcile] # whether amounts must add up

examples: invoices.jsonl # simulated, by generate.ts

runner: { module: ./extract.ts }
judge: { module: ./judge.ts }
metrics:
  fields: { type: json-fields }

decision:
  accept: [length-bias] # the judge checks each field, and a filled one is longer than a blank

concurrency: 1 # the extractors never wait, so running them together would only blur their times
