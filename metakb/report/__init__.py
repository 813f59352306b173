"""Plots and the HTML report. Each plot is a function from plain results to a matplotlib figure."""
