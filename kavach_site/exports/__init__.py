"""The month's close: live purchases and refunds as files for the company's books."""
