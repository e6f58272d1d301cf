package sandbox

import (
	"cmp"
	"container/heap"
	"slices"
	"time"
)

type message struct {
	id, body        string
	sent, visibleAt time.Time
	sequence        uint64
	receives        int
	index           int // in the heap; negative once deleted
}

// messageHeap orders a queue's messages, waiting and in flight alike, by when they can be received.
type messageHeap []*message

func compareMessages(a, b *message) int {
	return cmp.Or(a.visibleAt.Compare(b.visibleAt), cmp.Compare(a.sequence, b.sequence))
}

func (h messageHeap) Len() int           { return len(h) }
func (h messageHeap) Less(i, j int) bool { return compareMessages(h[i], h[j]) < 0 }

func (h messageHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *messageHeap) Push(v any) {
	v.(*message).index = len(*h)
	*h = append(*h, v.(*message))
}

func (h *messageHeap) Pop() any {
	last := len(*h) - 1
	m := (*h)[last]
	m.index = -1
	(*h)[last], *h = nil, (*h)[:last]
	return m
}

func (s *Sandbox) enqueue(q *queue, body string, delay time.Duration) *message {
	m := &message{id: s.uuid(), body: body, sent: s.now}
	heap.Push(&q.messages, m)
	s.reschedule(q, m, delay)
	if delay > 0 {
		s.settleAfter(delay)
	}
	return m
}

func (s *Sandbox) reschedule(q *queue, m *message, delay time.Duration) {
	s.sequence++
	m.visibleAt, m.sequence = s.now.Add(delay), s.sequence
	heap.Fix(&q.messages, m.index)
	q.wakePolls()
}

func (q *queue) remove(m *message) {
	heap.Remove(&q.messages, m.index)
	delete(q.received, m.id)
}

func (q *queue) wakePolls() {
	if q.wake != nil {
		close(q.wake)
		q.wake = nil
	}
}

// take hides up to n visible messages for a while, and returns them.
func (s *Sandbox) take(q *queue, n int, visibility time.Duration) []*message {
	var taken []*message
	for len(taken) < n && len(q.messages) > 0 {
		m := q.messages[0]
		if m.visibleAt.After(s.now) || slices.Contains(taken, m) {
			break
		}
		if s.now.Sub(m.sent) > q.seconds("MessageRetentionPeriod") {
			q.remove(m)
			continue
		}
		m.receives++
		q.received[m.id], taken = m, append(taken, m)
		s.reschedule(q, m, visibility)
	}
	return taken
}
