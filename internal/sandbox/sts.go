package sandbox

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// identity is whoever holds an access key.
type identity struct {
	account, role, session string
	expires                time.Time // zero unless AssumeRole issued it
	revoked                bool
}

func (i *identity) expired(now time.Time) bool {
	return i.revoked || !i.expires.IsZero() && !now.Before(i.expires)
}

func (i *identity) arn(in Scope) string {
	if i.role == "" {
		return "arn:" + in.partition() + ":iam::" + i.account + ":user/sandbox"
	}
	return "arn:" + in.partition() + ":sts::" + i.account + ":assumed-role/" + path.Base(i.role) + "/" + i.session
}

func (i *identity) principalID() string {
	if i.role == "" {
		return "AIDASANDBOXSANDBOX000"
	}
	return "AROASANDBOXSANDBOX000:" + i.session
}

func (s *Sandbox) identity(accessKey string) *identity {
	if i := s.identities[accessKey]; i != nil {
		return i
	}
	return &identity{account: s.home.Account}
}

// AddCredentials ties an access key to an account or a role. It also revives an expired key.
func (s *Sandbox) AddCredentials(c Credentials) {
	defer s.lock()()
	scope, _, _ := parseARN(c.Role, "iam")
	s.identities[c.AccessKey] = &identity{account: cmp.Or(c.Account, scope.Account, s.home.Account), role: c.Role, session: "sandbox"}
}

// ExpireCredentials expires an access key. With none, it expires every session that AssumeRole
// has issued so far.
func (s *Sandbox) ExpireCredentials(accessKey string) {
	defer s.lock()()
	if accessKey != "" {
		s.identities[accessKey] = s.identity(accessKey)
		s.identities[accessKey].revoked = true
		return
	}
	for _, i := range s.identities {
		i.revoked = i.revoked || !i.expires.IsZero()
	}
}

var stsActions = map[string]action{
	"GetCallerIdentity": reads(query("", (*Sandbox).getCallerIdentity)),
	"AssumeRole":        reads(query("RoleArn RoleSessionName DurationSeconds ExternalId SourceIdentity Tags TransitiveTagKeys", (*Sandbox).assumeRole)),
}

var (
	roleARN     = regexp.MustCompile(`^arn:[a-z-]+:iam::(\d{12}):role/[\w+=,.@/-]+$`)
	sessionName = regexp.MustCompile(`^[\w+=,.@-]{2,64}$`)
)

func (s *Sandbox) getCallerIdentity(r *request) error {
	r.out.fields("Account", r.caller.account, "Arn", r.caller.arn(r.region.Scope), "UserId", r.caller.principalID())
	return nil
}

func (s *Sandbox) assumeRole(r *request) error {
	role, session := roleARN.FindStringSubmatch(r.param("RoleArn")), r.param("RoleSessionName")
	seconds, _ := strconv.Atoi(cmp.Or(r.param("DurationSeconds"), "3600"))
	switch {
	case role == nil:
		return validationError("%s is invalid", r.param("RoleArn"))
	case !sessionName.MatchString(session):
		return constraintError(session, "roleSessionName", `satisfy regular expression pattern: [\w+=,.@-]{2,64}`)
	case seconds < 900 || seconds > 43200:
		return constraintError(r.param("DurationSeconds"), "durationSeconds", "have value between 900 and 43200")
	case seconds > 3600 && r.caller.role != "":
		return validationError("The requested DurationSeconds exceeds the 1 hour session limit for roles assumed by role chaining.")
	}
	key := fmt.Sprintf("ASIA%016X", s.rand.Uint64())
	i := &identity{account: role[1], role: role[0], session: session, expires: s.now.Add(time.Duration(seconds) * time.Second)}
	s.identities[key] = i
	r.out.element("Credentials", func() {
		r.out.fields("AccessKeyId", key, "SecretAccessKey", "sandbox", "SessionToken", strings.ToLower(key), "Expiration", timestamp(i.expires))
	})
	r.out.element("AssumedRoleUser", func() { r.out.fields("Arn", i.arn(r.region.Scope), "AssumedRoleId", i.principalID()) })
	return nil
}
