"""Everything that knows DSH: the bridge plugin, its protocol, the installer and the importer."""
