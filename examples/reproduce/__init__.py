"""The experiments of Xu, He and Moka, and the sine model, as one HTML page."""
