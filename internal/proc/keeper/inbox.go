package keeper

// An inbox reads orders in the keeper's own goroutine, and in another only while that has more to wait for.
type inbox struct {
	link    *Link
	pending chan Order // The read that is under way delivers here, or closes it if the parent is gone.
}

// next waits for an order, and says whether the parent lives.
func (in *inbox) next() (Order, bool) {
	if in.pending == nil {
		o, err := in.link.receiveOrder()
		return o, err == nil
	}
	o, parentLives := <-in.pending
	in.taken()
	return o, parentLives
}

// await is next for a select. Whoever receives from it calls taken.
func (in *inbox) await() <-chan Order {
	if in.pending == nil {
		pending := make(chan Order, 1)
		in.pending = pending
		go func() {
			defer close(pending)
			if o, err := in.link.receiveOrder(); err == nil {
				pending <- o
			}
		}()
	}
	return in.pending
}

func (in *inbox) taken() { in.pending = nil }
