"""What the features measure tokenizers with: probes, the survey of two encoders, the token counter and findings."""
