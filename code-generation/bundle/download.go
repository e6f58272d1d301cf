package bundle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const downloadTimeout = 2 * time.Minute

// RegionURL returns where AWS publishes the schemas of a region.
func RegionURL(region string) string {
	domain := "amazonaws.com"
	if strings.HasPrefix(region, "cn-") {
		domain += ".cn"
	}
	return fmt.Sprintf("https://schema.cloudformation.%s.%s/CloudformationSchema.zip", region, domain)
}

// IsPublic reports whether a type is Amazon's own. AWS's bundles hold no others.
func IsPublic(typeName string) bool {
	owner, _, _ := strings.Cut(typeName, "::")
	return strings.EqualFold(owner, "AWS") || owner == "Alexa" || owner == "AMZN"
}

// displayName returns a URL without its user and query, which may hold a mirror's credentials.
func displayName(address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return "", errors.New("--schema-url must be a URL that starts with https:// or http://; give a file or folder with --schema")
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String(), nil
}

// download stops just past the size limit, for FromZip to refuse.
func download(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: downloadTimeout}).Do(request)
	if err != nil {
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err
		}
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, MaxZipBytes+1))
	if err != nil {
		return nil, fmt.Errorf("it was cut short after %d bytes: %w", len(data), err)
	}
	return data, nil
}
