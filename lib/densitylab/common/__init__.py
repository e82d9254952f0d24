"""Parts that both estimators use: input checks, compilation, progress and plot style."""
