"""A login that uses attempts. Copy it: `login.py` is your server, and `login.html` and `login.js` your page."""
