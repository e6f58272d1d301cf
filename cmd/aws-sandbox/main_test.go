package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

func TestServesOnThePrintedAddressUntilStopped(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	printed, out := io.Pipe()
	cmd := newCommand()
	cmd.SetArgs([]string{"--listen=127.0.0.1:0", "--manual-clock"})
	cmd.SetOut(out)
	done := make(chan error, 1)
	go func() {
		done <- cmd.ExecuteContext(ctx)
		_ = out.Close()
	}()

	line, _ := bufio.NewReader(printed).ReadString('\n')
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, regexp.MustCompile(`http://\S+`).FindString(line)+"/_sandbox/now", nil)
	if err != nil {
		t.Fatal(err)
	}
	reply, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if body, _ := io.ReadAll(reply.Body); !strings.Contains(string(body), "2026-01-01T00:00:00Z") {
		t.Errorf("the clock reads %s", body)
	}
	stop()
	if err := <-done; err != nil {
		t.Error(err)
	}
}
