"""The schools of docs/gallery.md, a folder each. The rest of the package imports none of them."""
