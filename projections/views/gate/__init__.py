"""What people and models read about the gate's rulings."""
