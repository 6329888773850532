"""The backends. No other part of the library builds or launches through a driver."""
