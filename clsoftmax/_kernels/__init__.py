"""From a call to a running kernel: layout, plan, render, launch. Only the last touches a device."""
