"""The catalog: sellers, products, reviews, file readers and search."""
