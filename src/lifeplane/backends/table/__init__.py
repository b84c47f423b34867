"""Rule tables on a byte a cell: a finite board, and a window for the tiles and HashLife."""
