"""`tdattn review`: a local web page that corrects a data folder's labels."""
