"""tenon.tf.math against tf.math."""
