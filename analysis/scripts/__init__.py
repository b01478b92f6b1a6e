"""R scripts that compute an analysis again and compare R's figures with those printed."""
