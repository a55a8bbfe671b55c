start-url: https://acme.awsapps.com/start
sso-region: us-east-2
region: [eu-west-1,us-east-2,ap-southeast-7]
alias: '{account_name}-{cluster}-{role}'
write-profiles: true
clusters:
- {match: 'Shop/*', namespace: shop}
- {match: Shop/web, tunnel: 'ssh -N -L {port}:{host}:443 old'}
- {match: 'Data-Lake/*', proxy-url: 'http://old.test'}
