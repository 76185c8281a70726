"""The experiments of the HIF-KAT paper, on its six public sets."""
