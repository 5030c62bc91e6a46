package receiver

// DropSecrets plants a bug, so that the next signed request panics.
func (r *Receiver) DropSecrets() { r.secrets = nil }
