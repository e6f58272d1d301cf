package campaign

import (
	"math/rand/v2"
	"slices"
	"time"
)

const queueName = "events"

// mail carries the messages that the sandbox publishes to the operator, and loses, doubles and delays them.
type mail struct {
	w *world
	// topic is empty when the operator only polls.
	topic string
	rand  *rand.Rand
	// loss, echo and delay are the chances of each mishap.
	loss, echo, delay float64
	// collected counts the queue's messages that have been looked at.
	collected int
	underway  []letter
}

type letter struct {
	body string
	due  time.Time
}

// collect picks up what is new in the queue.
func (m *mail) collect() {
	queue, _ := m.w.aws.Queue(queueName)
	for _, body := range queue.Messages[m.collected:] {
		for again := m.rand.Float64() >= m.loss; again; again = m.rand.Float64() < m.echo {
			due := m.w.now
			if m.rand.Float64() < m.delay {
				due = due.Add(time.Duration(m.rand.IntN(60)) * time.Second)
			}
			m.underway = append(m.underway, letter{body, due})
		}
	}
	m.collected = len(queue.Messages)
}

// repeat delivers the latest messages once more.
func (m *mail) repeat(count int) {
	queue, _ := m.w.aws.Queue(queueName)
	for _, body := range queue.Messages[max(0, len(queue.Messages)-count):] {
		m.underway = append(m.underway, letter{body, m.w.now})
	}
}

// take returns the messages that have arrived.
func (m *mail) take() (bodies []string) {
	m.underway = slices.DeleteFunc(m.underway, func(l letter) bool {
		if l.due.After(m.w.now) {
			return false
		}
		bodies = append(bodies, l.body)
		return true
	})
	return bodies
}
