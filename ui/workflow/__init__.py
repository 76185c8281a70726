"""What the app and the command line do, without Streamlit: the one layer that joins the engine and the store."""
