"""Moving in from dsh-aiyayi."""
