"""Files to columns and pixels, and encoders from those to float32."""
