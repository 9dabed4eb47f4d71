"""From a presentation to its observation: finding the faces, and measuring them."""
