output "exec" {
  description = "api_version, command and args for the exec block of the kubernetes, helm or kubectl provider."
  value = {
    api_version = "client.authentication.k8s.io/v1"
    command     = local.command
    args        = local.args
  }
}

output "token" {
  description = "The bearer token, or null without fetch_token."
  value       = one(data.external.token[*].result.token)
  sensitive   = true
}

output "expiration" {
  description = "When the token expires (RFC 3339), or null without fetch_token."
  value       = one(data.external.token[*].result.expiration)
}
