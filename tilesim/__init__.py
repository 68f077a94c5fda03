"""What will this Metal work cost on that Apple GPU, and why?"""
