# The dashboard's page.
