"""What every layer speaks of: types, views, operands and operations. It runs nothing."""
