package retry

const (
	maxConnections = 40
	maxAttempts    = 17
)
