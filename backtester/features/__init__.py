"""What is known about a fixture when it is offered: form, table and ratings."""
