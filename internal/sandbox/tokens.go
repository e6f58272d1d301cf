package sandbox

import (
	"crypto/sha256"
	"regexp"
)

// tokenKey is by name, because AWS remembers a token even after its stack is deleted.
type tokenKey struct{ stack, token string }

type tokenUse struct {
	request [sha256.Size]byte
	// reply is the content of the call's result, if it was accepted.
	reply    string
	accepted bool
}

var tokenPattern = regexp.MustCompile(`^[a-zA-Z0-9][-a-zA-Z0-9]{0,127}$`)

func (r *request) fingerprint() [sha256.Size]byte { return sha256.Sum256(r.body) }

// once applies the rules of ClientRequestToken to a mutating call.
func once(h handler) handler {
	return func(s *Sandbox, r *request) error {
		key := tokenKey{r.call.Stack, r.call.Token}
		if key.token == "" {
			return h(s, r)
		}
		if !tokenPattern.MatchString(key.token) {
			return constraintError(key.token, "clientRequestToken", "satisfy regular expression pattern: [a-zA-Z0-9][-a-zA-Z0-9]*")
		}
		if use, used := r.region.tokens[key]; used {
			replayable := s.behavior.TokenReplaySucceeds || r.call.Action == "ExecuteChangeSet"
			if replayable && use.accepted && use.request == r.fingerprint() {
				r.out.WriteString(use.reply)
				return nil
			}
			return badRequest("TokenAlreadyExistsException", "The client request token %s has already been used for this stack. "+
				"Retry the request with a different client request token", key.token)
		}
		start := r.out.Len()
		err := h(s, r)
		if err == nil || s.behavior.RejectedCallUsesToken {
			r.region.tokens[key] = tokenUse{r.fingerprint(), string(r.out.Bytes()[start:]), err == nil}
		}
		return err
	}
}
