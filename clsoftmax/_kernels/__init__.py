"""From shapes to launches: layout, plan, render and program. Only the last touches a device."""
