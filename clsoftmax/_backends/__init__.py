"""The backends. No other part of the library imports a driver."""
