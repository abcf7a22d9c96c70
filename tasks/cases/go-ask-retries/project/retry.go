package retry

func Retry(action func() error) (err error) {
	for attempt := 0; attempt < maxAttempts; attempt++ {
		if err = action(); err == nil {
			return nil
		}
	}
	return err
}
