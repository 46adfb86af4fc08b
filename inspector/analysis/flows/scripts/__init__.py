"""Flows that scripts prove: the summaries of `script.dataflow`, applied to the calls that were made."""
