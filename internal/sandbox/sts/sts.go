// Package sts simulates callers and the roles that they assume.
package sts

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/aws-operator/aws-operator/internal/sandbox/core"
)

// STS is the service.
type STS struct{ *core.World }

// New adds the service to a world.
func New(w *core.World) *STS {
	s := &STS{w}
	w.APIs["sts"] = core.QueryAPI("https://sts.amazonaws.com/doc/2011-06-15/", map[string]core.Handler{
		"GetCallerIdentity": core.Query("", s.getCallerIdentity),
		"AssumeRole":        core.Query("RoleArn RoleSessionName DurationSeconds ExternalId SourceIdentity Tags TransitiveTagKeys", s.assumeRole),
	})
	return s
}

// Credentials ties an access key to an account and, if Role (an ARN) is set, to a role.
type Credentials struct {
	AccessKey, Account, Role string
}

// AddCredentials ties an access key to an account or a role. It also revives an expired key.
func (s *STS) AddCredentials(c Credentials) {
	defer s.Lock()()
	scope, _, _ := core.ParseARN(c.Role, "iam")
	s.Identities[c.AccessKey] = &core.Identity{Account: cmp.Or(c.Account, scope.Account, s.Home.Account), Role: c.Role, Session: "sandbox"}
}

// ExpireCredentials expires an access key. With none, it expires every session that AssumeRole
// has issued so far.
func (s *STS) ExpireCredentials(accessKey string) {
	defer s.Lock()()
	if accessKey != "" {
		s.Identities[accessKey] = s.Identity(accessKey)
		s.Identities[accessKey].Revoked = true
		return
	}
	for _, i := range s.Identities {
		i.Revoked = i.Revoked || !i.Expires.IsZero()
	}
}

var (
	// RoleARN matches the ARN of a role, and captures its account.
	RoleARN     = regexp.MustCompile(`^arn:[a-z-]+:iam::(\d{12}):role/[\w+=,.@/-]+$`)
	sessionName = regexp.MustCompile(`^[\w+=,.@-]{2,64}$`)
)

func (s *STS) getCallerIdentity(r *core.Request) error {
	r.Out.Fields("Account", r.Caller.Account, "Arn", r.Caller.ARN(r.Scope), "UserId", r.Caller.PrincipalID())
	return nil
}

func (s *STS) assumeRole(r *core.Request) error {
	role, session := RoleARN.FindStringSubmatch(r.Param("RoleArn")), r.Param("RoleSessionName")
	seconds, _ := strconv.Atoi(cmp.Or(r.Param("DurationSeconds"), "3600"))
	switch {
	case role == nil:
		return core.ValidationError("%s is invalid", r.Param("RoleArn"))
	case !sessionName.MatchString(session):
		return core.ConstraintError(session, "roleSessionName", `satisfy regular expression pattern: [\w+=,.@-]{2,64}`)
	case seconds < 900 || seconds > 43200:
		return core.ConstraintError(r.Param("DurationSeconds"), "durationSeconds", "have value between 900 and 43200")
	case seconds > 3600 && r.Caller.Role != "":
		return core.ValidationError("The requested DurationSeconds exceeds the 1 hour session limit for roles assumed by role chaining.")
	}
	key := fmt.Sprintf("ASIA%016X", s.Rand.Uint64())
	i := &core.Identity{Account: role[1], Role: role[0], Session: session, Expires: s.Time.Add(time.Duration(seconds) * time.Second)}
	s.Identities[key] = i
	r.Out.Element("Credentials", func() {
		r.Out.Fields("AccessKeyId", key, "SecretAccessKey", "sandbox", "SessionToken", strings.ToLower(key), "Expiration", core.Timestamp(i.Expires))
	})
	r.Out.Element("AssumedRoleUser", func() { r.Out.Fields("Arn", i.ARN(r.Scope), "AssumedRoleId", i.PrincipalID()) })
	return nil
}
