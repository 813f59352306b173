"""The only code that opens a store. Start at `metakb.store.database.Store`."""
