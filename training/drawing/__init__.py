"""Made-up symbols, their twins, and cluttered pages of them. Points are complex numbers."""
